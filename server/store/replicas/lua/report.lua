#!lua flags=allow-oom
-- Keeps what a replica says of itself, and drops the reports of replicas that have been forgotten.
--
-- KEYS  the reports, the beats
-- ARGV  this replica, its report
redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])
for _, replica in ipairs(redis.call('HKEYS', KEYS[1])) do
  if replica ~= ARGV[1] and redis.call('HEXISTS', KEYS[2], replica) == 0 then
    redis.call('HDEL', KEYS[1], replica)
  end
end
