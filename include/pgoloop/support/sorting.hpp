#pragma once

#include <algorithm>
#include <functional>
#include <list>
#include <vector>

namespace pgoloop {

// Items with equal keys keep their order. std::stable_sort would do, but that of libstdc++ 12 calls a
// deprecated function, which clang reports.
template <typename T, typename Compare, typename Key>
void stable_sort_by(std::vector<T>& items, Compare compare, Key key) {
  std::list<T> list(std::make_move_iterator(items.begin()), std::make_move_iterator(items.end()));
  list.sort([&](const T& a, const T& b) { return compare(std::invoke(key, a), std::invoke(key, b)); });
  std::ranges::move(list, items.begin());
}

}  // namespace pgoloop
