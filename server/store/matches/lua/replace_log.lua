#!lua flags=allow-oom
-- Moves a damaged log out of the way, and puts one in its place that is over.
--
-- KEYS  the log, where to keep its content, the deadlines, the followers, the outbox
-- ARGV  how long to keep that in ms, the match's id; then the new log's events, if any
if redis.call('EXISTS', KEYS[1]) == 1 then
  redis.call('RENAME', KEYS[1], KEYS[2])
  redis.call('PEXPIRE', KEYS[2], ARGV[1])
end
redis.call('ZREM', KEYS[3], ARGV[2])
redis.call('HDEL', KEYS[4], ARGV[2])
if ARGV[3] then
  local length = redis.call('RPUSH', KEYS[1], unpack(ARGV, 3))
  redis.call('ZADD', KEYS[5], 0, ARGV[2] .. ':' .. length)
end
