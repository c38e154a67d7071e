#!lua flags=allow-oom
-- Takes someone off the roster. The change is counted, so that an import under way cannot put them back.
--
-- KEYS  the roster, those of it who have signed in, its count of changes
-- ARGV  the account in lower case
redis.call('SREM', KEYS[2], ARGV[1])
if redis.call('HDEL', KEYS[1], ARGV[1]) == 1 then redis.call('INCR', KEYS[3]) end
