#pragma once

#include <string>
#include <vector>

// The last token is empty.
std::vector<std::string> tokenize(const std::string& source);
