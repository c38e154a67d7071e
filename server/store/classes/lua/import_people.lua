#!lua
-- Adds people to the roster, each with an account and a token, and updates others: all of them, or none.
--
-- KEYS  the roster, its count of changes, all players, all tokens, all accounts, acts;
--       then for each newcomer, the account's players and its tokens
-- ARGV  the count of changes that the caller read;
--       for each newcomer, the account in lower case, the person, the player, the token's id, hash and grant,
--       and the act;
--       for each update, the account in lower case and the person
-- Returns 1, or 0 if the roster has changed or a newcomer's name is taken.
if (redis.call('GET', KEYS[2]) or '0') ~= ARGV[1] then return 0 end
local newcomers = (#KEYS - 6) / 2
for n = 0, newcomers - 1 do
  if redis.call('HEXISTS', KEYS[3], ARGV[2 + 7 * n]) == 1 then return 0 end
end
-- A renaming moves a person without counting a change.
for at = 2 + 7 * newcomers, #ARGV, 2 do
  if redis.call('HEXISTS', KEYS[1], ARGV[at]) == 0 then return 0 end
end

redis.call('INCR', KEYS[2])
for n = 0, newcomers - 1 do
  local account, person, player, token_id, token_hash, grant, act = unpack(ARGV, 2 + 7 * n, 8 + 7 * n)
  redis.call('HSET', KEYS[1], account, person)
  redis.call('HSET', KEYS[3], account, player)
  redis.call('HSET', KEYS[4], token_hash, grant)
  redis.call('ZADD', KEYS[5], 0, account)
  redis.call('RPUSH', KEYS[6], act)
  redis.call('SADD', KEYS[7 + 2 * n], account)
  redis.call('HSET', KEYS[8 + 2 * n], token_id, token_hash)
end
for at = 2 + 7 * newcomers, #ARGV, 2 do
  redis.call('HSET', KEYS[1], ARGV[at], ARGV[at + 1])
end
return 1
