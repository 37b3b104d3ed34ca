#pragma once

// Counts one more use of a word, and says how many there have been.
unsigned count_word(const char* word);
