#!lua
-- Turns two tickets into a match that is bound to be made, or does nothing. A house or hosted bot needs no ticket.
--
-- key  ladders, rulings, account_rulings, live (games), checks (when each is checked); the ladder's tickets, lapses,
--      playing (live games by player) and habits; fate0 and fate1, those of the seats' requests
-- arg  ladder, settings (as read), id, arrangement, now, check (when), keep (a fate, in ms),
--      remembered (how many opponents); and for seats 0 and 1, of which 0 fires first:
--      player0, account0, version0, ticket0 (as read, or ''), most0 (live games), and so on
-- Returns 1 if the match is arranged.
if redis.call('HGET', key.ladders, arg.ladder) ~= arg.settings then return 0 end
for seat = 0, 1 do
  local player, ticket = arg['player' .. seat], arg['ticket' .. seat]
  if ticket ~= '' and redis.call('HGET', key.tickets, player) ~= ticket then return 0 end
  if tonumber(redis.call('HGET', key.playing, player) or 0) >= tonumber(arg['most' .. seat]) then return 0 end
  if redis.call('HEXISTS', key.account_rulings, arg['account' .. seat]) == 1 then return 0 end
  local ruling = redis.call('HGET', key.rulings, string.lower(player))
  if ruling then
    ruling = cjson.decode(ruling)
    local benched = ruling.until_ms > tonumber(arg.now) and ruling.version == arg['version' .. seat]
    if benched or ruling.until_ms == 0 then return 0 end
  end
end

for seat = 0, 1 do
  local player, opponent = arg['player' .. seat], arg['player' .. (1 - seat)]
  if arg['ticket' .. seat] ~= '' then
    redis.call('HDEL', key.tickets, player)
    redis.call('ZREM', key.lapses, player)
    redis.call('SET', key['fate' .. seat], arg.id, 'PX', arg.keep)
  end
  redis.call('HINCRBY', key.playing, player, 1)
  local habits = {}
  for word in string.gmatch(redis.call('HGET', key.habits, player) or '0', '%S+') do habits[#habits + 1] = word end
  habits[1] = habits[1] + 1 - 2 * seat
  table.insert(habits, 2, opponent)
  redis.call('HSET', key.habits, player, table.concat(habits, ' ', 1, math.min(#habits, arg.remembered + 1)))
end
redis.call('HSET', key.live, arg.id, arg.arrangement)
redis.call('ZADD', key.checks, arg.check, arg.id)
return 1
