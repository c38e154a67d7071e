#!lua flags=allow-oom
-- Changes each lease that is still as the caller read it. An empty value stands for no lease.
--
-- KEYS  the leases
-- ARGV  for each lease: what is leased, the value that was read, the new value
-- Returns the leases as a flat list.
for i = 1, #ARGV, 3 do
  if (redis.call('HGET', KEYS[1], ARGV[i]) or '') == ARGV[i + 1] then
    if ARGV[i + 2] == '' then
      redis.call('HDEL', KEYS[1], ARGV[i])
    else
      redis.call('HSET', KEYS[1], ARGV[i], ARGV[i + 2])
    end
  end
end
return redis.call('HGETALL', KEYS[1])
