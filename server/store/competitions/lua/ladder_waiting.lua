#!lua flags=allow-oom
-- Drops a ladder's lapsed tickets, and reads the others.
--
-- KEYS  the tickets, their lapses
-- ARGV  now
-- Returns players and their tickets, in turn.
for _, player in ipairs(redis.call('ZRANGE', KEYS[2], '-inf', ARGV[1], 'BYSCORE')) do
  redis.call('HDEL', KEYS[1], player)
end
redis.call('ZREMRANGEBYSCORE', KEYS[2], '-inf', ARGV[1])
return redis.call('HGETALL', KEYS[1])
