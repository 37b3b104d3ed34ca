local function fibonacci(n) return n < 2 and n or fibonacci(n - 1) + fibonacci(n - 2) end
print(fibonacci(29))

local function tree(depth) return depth == 0 and {} or { tree(depth - 1), tree(depth - 1) } end
local function size(node) return node[1] and 1 + size(node[1]) + size(node[2]) or 1 end
for _ = 1, 12 do print(size(tree(13))) end

local counts = {}
for line in io.lines("train.txt") do
  for word in line:gmatch("%a+") do counts[word] = (counts[word] or 0) + 1 end
end
local words = {}
for word in pairs(counts) do words[#words + 1] = word end
table.sort(words, function(a, b) return a < b end)
for i = 1, #words do words[i] = string.format("%s=%d", words[i]:upper(), counts[words[i]]) end
print(#table.concat(words, ","))

local Point = {}
Point.__index = Point
function Point:plus(other) return setmetatable({ x = self.x + other.x * 0.5, y = self.y - other.y / 3 }, Point) end
local point = setmetatable({ x = 0, y = 0 }, Point)
for i = 1, 300000 do point = point:plus({ x = math.sqrt(i), y = i % 7 }) end
print(point.x, point.y)
