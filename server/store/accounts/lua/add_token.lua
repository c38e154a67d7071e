#!lua
-- Adds a token to an account, perhaps in the place of another, which is then revoked.
--
-- KEYS  all tokens, the account's tokens, meta
-- ARGV  the token's id, hash and grant; the most tokens for one account; the hash of the token that asks,
--       or '' if the store does not hold it; the id of the token to replace, or ''
-- Returns 'added' (now or before), 'revoked' if the asking token is, 'missing' or 'full'.
if ARGV[5] ~= '' and redis.call('HEXISTS', KEYS[1], ARGV[5]) == 0 then return 'revoked' end
if redis.call('HEXISTS', KEYS[1], ARGV[2]) == 1 then return 'added' end
if ARGV[6] ~= '' then
  local old = redis.call('HGET', KEYS[2], ARGV[6])
  if not old then return 'missing' end
  redis.call('HDEL', KEYS[1], old)
  redis.call('HDEL', KEYS[2], ARGV[6])
  redis.call('HINCRBY', KEYS[3], 'revocations', 1)
elseif redis.call('HLEN', KEYS[2]) >= tonumber(ARGV[4]) then
  return 'full'
end
redis.call('HSET', KEYS[1], ARGV[2], ARGV[3])
redis.call('HSET', KEYS[2], ARGV[1], ARGV[2])
return 'added'
