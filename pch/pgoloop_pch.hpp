// Nearly every file includes these, and parsing them would take most of its compile time. They are
// compiled once instead. A file still includes what it uses, so that it builds without this one.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <deque>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <ranges>
#include <set>
#include <sstream>
#include <string>
#include <thread>
#include <unordered_map>
#include <variant>
#include <vector>

#include "pgoloop/support/document.hpp"
#include "pgoloop/support/error.hpp"
#include "pgoloop/support/process.hpp"
