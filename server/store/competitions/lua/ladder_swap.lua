#!lua flags=allow-oom
-- Replaces a ladder's settings, if they are still as they were read.
--
-- KEYS  the ladders
-- ARGV  the ladder's name, its settings as read or '', its new settings
-- Returns 1 if it did.
if (redis.call('HGET', KEYS[1], ARGV[1]) or '') ~= ARGV[2] then return 0 end
redis.call('HSET', KEYS[1], ARGV[1], ARGV[3])
return 1
