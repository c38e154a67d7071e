#!lua
-- Adds a token to an account, perhaps in the place of another, which is then revoked.
--
-- KEYS  all tokens, the account's tokens, meta, acts, how many tokens the account has made in a day
-- ARGV  the token's id, hash and grant; the most tokens for one account; the hash of the token that asks,
--       or '' if the store does not hold it; the id of the token to replace, or '';
--       the act; the most tokens a day, or 0 for any
-- Returns 'added' (now or before), 'revoked' if the asking token is, 'often', 'missing' or 'full'.
if ARGV[5] ~= '' and redis.call('HEXISTS', KEYS[1], ARGV[5]) == 0 then return 'revoked' end
if redis.call('HEXISTS', KEYS[1], ARGV[2]) == 1 then return 'added' end
local most = tonumber(ARGV[8])
if most > 0 and tonumber(redis.call('GET', KEYS[5]) or 0) >= most then return 'often' end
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
redis.call('RPUSH', KEYS[4], ARGV[7])
if most > 0 and redis.call('INCR', KEYS[5]) == 1 then redis.call('EXPIRE', KEYS[5], 86400) end
return 'added'
