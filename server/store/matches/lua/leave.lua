#!lua flags=allow-oom
-- A client stops attending as a player. One that stays is asked to take over its matches.
--
-- KEYS  the player's holders and attendants
-- ARGV  the client, its replica, the wake channel, the player
if redis.call('HGET', KEYS[2], ARGV[1]) ~= ARGV[2] then return end
redis.call('HDEL', KEYS[2], ARGV[1])
if redis.call('EXISTS', KEYS[1]) == 0 then return end
local attendants = redis.call('HGETALL', KEYS[2])
for i = 1, #attendants, 2 do
  local message = table.concat({'orphans', ARGV[4], attendants[i]}, ' ')
  if redis.call('SPUBLISH', ARGV[3] .. attendants[i + 1], message) > 0 then return end
end
