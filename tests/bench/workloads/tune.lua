local function tree(depth)
  if depth == 0 then return {} end
  return { left = tree(depth - 1), right = tree(depth - 1) }
end
local function size(node)
  return node.left and 1 + size(node.left) + size(node.right) or 1
end
local nodes = 0
for _ = 1, 6 do nodes = nodes + size(tree(12)) end

local composite, primes = {}, {}
for number = 2, 150000 do
  if not composite[number] then
    primes[#primes + 1] = tostring(number)
    for multiple = number * number, 150000, number do composite[multiple] = true end
  end
end
local sevens = 0
for word in table.concat(primes, " "):gmatch("%d+") do
  if word:find("7", 1, true) then sevens = sevens + #word:reverse():upper() end
end
print(nodes, #primes, sevens)
