#!lua flags=allow-oom
-- A client stops attending as a player. One that stays is asked to take over its matches.
--
-- KEYS  for each level: the player's holders and attendants
-- ARGV  the client, its replica, the wake channel, the player
for k = 1, #KEYS, 2 do
  if redis.call('HGET', KEYS[k + 1], ARGV[1]) == ARGV[2] then
    redis.call('HDEL', KEYS[k + 1], ARGV[1])
    local attendants = redis.call('EXISTS', KEYS[k]) == 1 and redis.call('HGETALL', KEYS[k + 1]) or {}
    for i = 1, #attendants, 2 do
      local message = table.concat({'orphans', ARGV[4], attendants[i]}, ' ')
      if redis.call('SPUBLISH', ARGV[3] .. attendants[i + 1], message) > 0 then break end
    end
  end
end
