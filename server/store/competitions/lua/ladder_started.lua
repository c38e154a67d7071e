#!lua flags=allow-oom
-- Notes that a live game's match exists, unless it is over already.
--
-- KEYS  the live games, when each is checked, those that have started
-- ARGV  the match id, when to check on it next
if redis.call('HEXISTS', KEYS[1], ARGV[1]) == 0 then return end
redis.call('ZADD', KEYS[2], ARGV[2], ARGV[1])
redis.call('SADD', KEYS[3], ARGV[1])
