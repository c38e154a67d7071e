#!lua flags=allow-oom
-- A client attends as a player, and takes over the matches whose client is gone.
--
-- KEYS  for each level that the client plays: the player's holders and attendants
-- ARGV  the client, its replica, the wake channel, 1 to return the matches that it already held too,
--       then replicas known to be gone
-- Returns {the match ids that it takes, those that other clients hold}.
local client, replica, channel, arriving = ARGV[1], ARGV[2], ARGV[3], ARGV[4] == '1'
local alive, taken, elsewhere = {[replica] = true}, {}, {}
for i = 5, #ARGV do alive[ARGV[i]] = false end

for k = 1, #KEYS, 2 do
  if arriving then redis.call('HSET', KEYS[k + 1], client, replica) end
  local attendants, present = redis.call('HGETALL', KEYS[k + 1]), {}
  for i = 1, #attendants, 2 do
    local its = attendants[i + 1]
    if alive[its] == nil then alive[its] = redis.call('SPUBLISH', channel .. its, 'probe') > 0 end
    if alive[its] then present[attendants[i]] = its else redis.call('HDEL', KEYS[k + 1], attendants[i]) end
  end

  -- A client that has moved to another replica takes nothing here.
  local holders = present[client] == replica and redis.call('HGETALL', KEYS[k]) or {}
  for i = 1, #holders, 2 do
    if not present[holders[i + 1]] then
      redis.call('HSET', KEYS[k], holders[i], client)
      taken[#taken + 1] = holders[i]
    elseif arriving then
      table.insert(holders[i + 1] == client and taken or elsewhere, holders[i])
    end
  end
end
return {taken, elsewhere}
