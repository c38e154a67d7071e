#!lua flags=allow-oom
-- Takes the tournaments that are due for a look, and puts off the next look by any replica.
--
-- KEYS  the unfinished tournaments
-- ARGV  now, when to look again
-- Returns their lower-case names.
local due = redis.call('ZRANGE', KEYS[1], '-inf', ARGV[1], 'BYSCORE')
for _, name in ipairs(due) do redis.call('ZADD', KEYS[1], ARGV[2], name) end
return due
