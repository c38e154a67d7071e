#!lua
-- Turns two tickets into a match that is bound to be made, or does nothing. A house bot needs no ticket.
--
-- KEYS  the ladders, the rulings, the live games, when each is checked, the tickets, their lapses,
--       live games by player, the players' habits, then for each seat its request's fate
-- ARGV  the ladder's name, its settings as read, the match id, the arrangement, now, when to check on it,
--       how long a fate is kept, how many opponents are remembered, then for each seat, the first to fire first:
--       the player, its version, its ticket as read or '', how many live games it may have
-- Returns 1 if the match is arranged.
local ladder, settings, id, arrangement, now, check, keep, remembered = unpack(ARGV, 1, 8)
if redis.call('HGET', KEYS[1], ladder) ~= settings then return 0 end
for seat = 0, 1 do
  local player, version, ticket, most = unpack(ARGV, 9 + 4 * seat, 12 + 4 * seat)
  if ticket ~= '' and redis.call('HGET', KEYS[5], player) ~= ticket then return 0 end
  if tonumber(redis.call('HGET', KEYS[7], player) or 0) >= tonumber(most) then return 0 end
  local ruling = redis.call('HGET', KEYS[2], string.lower(player))
  if ruling then
    ruling = cjson.decode(ruling)
    if ruling.until_ms == 0 or (ruling.until_ms > tonumber(now) and ruling.version == version) then return 0 end
  end
end

for seat = 0, 1 do
  local player, ticket, opponent = ARGV[9 + 4 * seat], ARGV[11 + 4 * seat], ARGV[13 - 4 * seat]
  if ticket ~= '' then
    redis.call('HDEL', KEYS[5], player)
    redis.call('ZREM', KEYS[6], player)
    redis.call('SET', KEYS[9 + seat], id, 'PX', keep)
  end
  redis.call('HINCRBY', KEYS[7], player, 1)
  local habits = {}
  for word in string.gmatch(redis.call('HGET', KEYS[8], player) or '0', '%S+') do habits[#habits + 1] = word end
  habits[1] = habits[1] + 1 - 2 * seat
  table.insert(habits, 2, opponent)
  redis.call('HSET', KEYS[8], player, table.concat(habits, ' ', 1, math.min(#habits, remembered + 1)))
end
redis.call('HSET', KEYS[3], id, arrangement)
redis.call('ZADD', KEYS[4], check, id)
return 1
