#!lua flags=allow-oom
-- Takes the due members of sorted sets, and puts each off until a lease ends, so that one replica
-- at a time works on it and another takes over if that one dies.
--
-- KEYS  the sorted sets
-- ARGV  what is due by, when the lease ends, the most members to take from each set
-- Returns the members.
local taken = {}
for _, set in ipairs(KEYS) do
  for _, member in ipairs(redis.call('ZRANGE', set, '-inf', ARGV[1], 'BYSCORE', 'LIMIT', 0, ARGV[3])) do
    redis.call('ZADD', set, ARGV[2], member)
    taken[#taken + 1] = member
  end
end
return taken
