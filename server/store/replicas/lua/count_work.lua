#!lua flags=no-writes
-- Counts the work that some partitions hold.
--
-- KEYS  for each partition: its deadlines and its outbox
-- ARGV  the time by which a deadline is due
-- Returns {live matches, outbox entries, due deadlines}.
local function count(...) return tonumber(redis.pcall(...)) or 0 end -- A damaged key counts as empty.
local live, unfiled, due = 0, 0, 0
for k = 1, #KEYS, 2 do
  live = live + count('ZCARD', KEYS[k])
  due = due + count('ZCOUNT', KEYS[k], '-inf', ARGV[1])
  unfiled = unfiled + count('ZCARD', KEYS[k + 1])
end
return {live, unfiled, due}
