#!lua flags=allow-oom
-- Adds a point to a player's history. A full history first loses every second point.
--
-- KEYS  the history
-- ARGV  the point, the most points
if redis.call('LLEN', KEYS[1]) >= tonumber(ARGV[2]) then
  local points = redis.call('LRANGE', KEYS[1], 0, -1)
  redis.call('DEL', KEYS[1])
  for index = 1, #points, 2 do redis.call('RPUSH', KEYS[1], points[index]) end
end
redis.call('RPUSH', KEYS[1], ARGV[1])
