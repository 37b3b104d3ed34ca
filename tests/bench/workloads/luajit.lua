-- Strings, tables and calls, in the Lua 5.1 that LuaJIT speaks.
local counts, words = {}, {}
for line in io.lines("train.txt") do
  for word in line:gmatch("%a[%w_]*") do counts[word] = (counts[word] or 0) + 1 end
end
for word in pairs(counts) do words[#words + 1] = word end
table.sort(words, function(a, b) return counts[a] > counts[b] or (counts[a] == counts[b] and a < b) end)
print(#words, words[1], #table.concat(words, " "):upper())
