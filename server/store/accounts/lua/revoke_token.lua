#!lua flags=allow-oom
-- Revokes a token, even in a full store. Replicas see the count of revocations change at their next beat.
--
-- KEYS  all tokens, the account's tokens, meta, acts
-- ARGV  the token's id, the act
-- Returns 1, or 0 if the account has no such token.
local hash = redis.call('HGET', KEYS[2], ARGV[1])
if not hash then return 0 end
redis.call('HDEL', KEYS[1], hash)
redis.call('HDEL', KEYS[2], ARGV[1])
redis.call('HINCRBY', KEYS[3], 'revocations', 1)
redis.call('RPUSH', KEYS[4], ARGV[2])
return 1
