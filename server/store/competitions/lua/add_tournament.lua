#!lua
-- Adds a tournament, unless one has its name.
--
-- KEYS  the tournament, the unfinished tournaments, all tournaments' names
-- ARGV  its lower-case name, its revision, its head, when to look at it, the most unfinished tournaments
-- Returns 1 if it now exists, or 0 if there are too many.
if redis.call('EXISTS', KEYS[1]) == 1 then return 1 end
if redis.call('ZCARD', KEYS[2]) >= tonumber(ARGV[5]) then return 0 end
redis.call('HSET', KEYS[1], 'revision', ARGV[2], 'head', ARGV[3])
redis.call('ZADD', KEYS[2], ARGV[4], ARGV[1])
redis.call('RPUSH', KEYS[3], ARGV[1])
return 1
