#!lua flags=allow-oom
-- Puts a match in a list of live matches, or moves it from there to a list of ended ones.
--
-- KEYS  the live list, the ended list
-- ARGV  its entry while live; then, if it is over: its entry as ended ('' if it was never played),
--       the entry before which ended matches have expired, how long they are kept in ms
if not ARGV[2] then return redis.call('ZADD', KEYS[1], 0, ARGV[1]) end
redis.call('ZREM', KEYS[1], ARGV[1])
if ARGV[2] ~= '' then
  redis.call('ZREMRANGEBYLEX', KEYS[2], '-', '(' .. ARGV[3])
  redis.call('ZADD', KEYS[2], 0, ARGV[2])
  redis.call('PEXPIRE', KEYS[2], ARGV[4])
end
