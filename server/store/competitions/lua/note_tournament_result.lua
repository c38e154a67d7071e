#!lua flags=allow-oom
-- Keeps a game's result with its tournament, until the next step takes it in.
--
-- KEYS  the tournament, the unfinished tournaments
-- ARGV  its lower-case name, the result's field, the result
-- Returns 1, or 0 if the tournament is over.
if not redis.call('ZSCORE', KEYS[2], ARGV[1]) then return 0 end
redis.call('HSETNX', KEYS[1], ARGV[2], ARGV[3])
return 1
