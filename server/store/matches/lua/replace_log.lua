#!lua flags=allow-oom
-- Moves a damaged log out of the way, and puts one in its place that is over.
--
-- KEYS  the log, where to keep its content, the deadlines, the followers, the outbox, the match's
--       record in the archive, where to keep that
-- ARGV  how long to keep that in ms, the match's id, the wake channel; then the new log's events, if any
-- With no log, it is the record that is damaged.
local from = redis.call('EXISTS', KEYS[1]) == 1 and 1 or 6
if redis.call('EXISTS', KEYS[from]) == 1 then
  redis.call('RENAME', KEYS[from], KEYS[from + 1])
  redis.call('PEXPIRE', KEYS[from + 1], ARGV[1])
end
redis.call('ZREM', KEYS[3], ARGV[2])
-- A follower may never see the match on the list of what is set aside, if it is there only briefly.
for replica in (redis.call('HGET', KEYS[4], ARGV[2]) or ''):gmatch('%x+') do
  redis.call('SPUBLISH', ARGV[3] .. replica, 'grown ' .. ARGV[2])
end
redis.call('HDEL', KEYS[4], ARGV[2])
if ARGV[4] then
  local length = redis.call('RPUSH', KEYS[1], unpack(ARGV, 4))
  redis.call('ZADD', KEYS[5], 0, ARGV[2] .. ':' .. length)
end
