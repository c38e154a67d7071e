#!lua flags=allow-oom
-- Takes the due members of sorted sets, and puts each off until a lease ends, so that one replica
-- at a time works on it and another takes over if that one dies.
--
-- KEYS  the sorted sets
-- ARGV  what is due by, when the lease ends, the most members to take from each set, a member's pattern
-- Returns the members.
local taken = {}
for _, set in ipairs(KEYS) do
  -- A key of the wrong type gives an error, which has no members.
  for _, member in ipairs(redis.pcall('ZRANGE', set, '-inf', ARGV[1], 'BYSCORE', 'LIMIT', 0, ARGV[3])) do
    if member:match(ARGV[4]) then
      redis.call('ZADD', set, ARGV[2], member)
      taken[#taken + 1] = member
    else
      redis.call('ZREM', set, member) -- It names no match.
    end
  end
end
return taken
