#!lua flags=allow-oom
-- Forgets a live game, and gives its players their places back, once.
--
-- KEYS  the live games, when each is checked, those that have started, live games by player
-- ARGV  the match id, the two players
if redis.call('HDEL', KEYS[1], ARGV[1]) == 0 then return end
redis.call('ZREM', KEYS[2], ARGV[1])
redis.call('SREM', KEYS[3], ARGV[1])
for seat = 2, 3 do
  if redis.call('HINCRBY', KEYS[4], ARGV[seat], -1) <= 0 then redis.call('HDEL', KEYS[4], ARGV[seat]) end
end
