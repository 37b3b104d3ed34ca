// The shim is compiled with other flags than the rest, so it needs a precompiled header of its own.
#include <algorithm>
#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>
