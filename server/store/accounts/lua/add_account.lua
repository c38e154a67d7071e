#!lua
-- Adds an account with its own player and first token. Only success spends an invitation or is counted.
--
-- KEYS  all players, the account's players, all tokens, the account's tokens, all accounts, invitations,
--       the times of the address's registrations
-- ARGV  the lower-case name, the player as JSON; the token's id, hash and grant, or three empty strings;
--       the invitation's id and hash, or two empty strings; the most registrations an hour, or 0 for any
-- Returns {'added'}, {'repeated'} if the token exists, {'uninvited'}, {'wait', milliseconds} or {'taken'}.
local HOUR = 3600000
if redis.call('HEXISTS', KEYS[3], ARGV[4]) == 1 then return {'repeated'} end
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local invitation
if ARGV[6] ~= '' then
  local stored = redis.call('HGET', KEYS[6], ARGV[6])
  invitation = stored and cjson.decode(stored)
  if not invitation or invitation.hash ~= ARGV[7] or invitation.expires_ms <= now then return {'uninvited'} end
end
local most = tonumber(ARGV[8])
local oldest = most > 0 and redis.call('LINDEX', KEYS[7], most - 1)
if oldest and oldest + HOUR > now then return {'wait', oldest + HOUR - now} end
if redis.call('HEXISTS', KEYS[1], ARGV[1]) == 1 then return {'taken'} end

redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])
redis.call('SADD', KEYS[2], ARGV[1])
redis.call('ZADD', KEYS[5], 0, ARGV[1])
if ARGV[3] ~= '' then
  redis.call('HSET', KEYS[3], ARGV[4], ARGV[5])
  redis.call('HSET', KEYS[4], ARGV[3], ARGV[4])
end
if invitation and invitation.uses_left > 1 then
  invitation.uses_left = invitation.uses_left - 1
  redis.call('HSET', KEYS[6], ARGV[6], cjson.encode(invitation))
elseif invitation then
  redis.call('HDEL', KEYS[6], ARGV[6])
end
if most > 0 then
  redis.call('LPUSH', KEYS[7], now)
  redis.call('LTRIM', KEYS[7], 0, most - 1)
  redis.call('PEXPIRE', KEYS[7], HOUR)
end
return {'added'}
