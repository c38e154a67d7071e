#!lua flags=allow-oom
-- A client attends as a player, and takes over the matches whose client is gone.
--
-- KEYS  the player's holders and attendants
-- ARGV  the client, its replica, the wake channel, 1 to return the matches that it already held too,
--       then replicas known to be gone
-- Returns {the match ids that it takes, those that other clients hold}.
local client, replica, channel = ARGV[1], ARGV[2], ARGV[3]
local gone, present, taken, elsewhere = {}, {}, {}, {}
for i = 5, #ARGV do gone[ARGV[i]] = true end
if ARGV[4] == '1' then redis.call('HSET', KEYS[2], client, replica) end

local attendants = redis.call('HGETALL', KEYS[2])
for i = 1, #attendants, 2 do
  if gone[attendants[i + 1]] or redis.call('SPUBLISH', channel .. attendants[i + 1], 'probe') == 0 then
    redis.call('HDEL', KEYS[2], attendants[i])
  else
    present[attendants[i]] = attendants[i + 1]
  end
end
if present[client] ~= replica then return {taken, elsewhere} end -- The client has moved to another replica.

local holders = redis.call('HGETALL', KEYS[1])
for i = 1, #holders, 2 do
  if not present[holders[i + 1]] then
    redis.call('HSET', KEYS[1], holders[i], client)
    taken[#taken + 1] = holders[i]
  elseif ARGV[4] == '1' then
    table.insert(holders[i + 1] == client and taken or elsewhere, holders[i])
  end
end
return {taken, elsewhere}
