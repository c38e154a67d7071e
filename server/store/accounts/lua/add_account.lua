#!lua
-- Adds an account with its own player and first token. Only success spends an invitation or is counted.
--
-- key  players, tokens, accounts, invitations, acts; the account's own_players and own_tokens;
--      registrations, the times of those from the caller's network
-- arg  name (in lower case), player (as JSON); token_id, token_hash, grant and act, which may all be '';
--      invitation_id and invitation_hash, which may both be ''; most (registrations an hour, or 0 for any)
-- Returns {'added'}, {'repeated'} if the token exists, {'uninvited'}, {'wait', milliseconds} or {'taken'}.
local HOUR = 3600000
if redis.call('HEXISTS', key.tokens, arg.token_hash) == 1 then return {'repeated'} end
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local invitation
if arg.invitation_id ~= '' then
  local stored = redis.call('HGET', key.invitations, arg.invitation_id)
  invitation = stored and cjson.decode(stored)
  if not invitation or invitation.hash ~= arg.invitation_hash or invitation.expires_ms <= now then return {'uninvited'} end
end
local most = tonumber(arg.most)
local oldest = most > 0 and redis.call('LINDEX', key.registrations, most - 1)
if oldest and oldest + HOUR > now then return {'wait', oldest + HOUR - now} end
if redis.call('HEXISTS', key.players, arg.name) == 1 then return {'taken'} end

redis.call('HSET', key.players, arg.name, arg.player)
redis.call('SADD', key.own_players, arg.name)
redis.call('ZADD', key.accounts, 0, arg.name)
if arg.token_id ~= '' then
  redis.call('HSET', key.tokens, arg.token_hash, arg.grant)
  redis.call('HSET', key.own_tokens, arg.token_id, arg.token_hash)
  redis.call('RPUSH', key.acts, arg.act)
end
if invitation and invitation.uses_left > 1 then
  invitation.uses_left = invitation.uses_left - 1
  redis.call('HSET', key.invitations, arg.invitation_id, cjson.encode(invitation))
elseif invitation then
  redis.call('HDEL', key.invitations, arg.invitation_id)
end
if most > 0 then
  redis.call('LPUSH', key.registrations, now)
  redis.call('LTRIM', key.registrations, 0, most - 1)
  redis.call('PEXPIRE', key.registrations, HOUR)
end
return {'added'}
