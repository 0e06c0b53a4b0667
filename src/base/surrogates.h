#pragma once

#include <span>

namespace testscope {

// Replaces each unpaired surrogate escape in `json` with \uFFFD, which has the same length.
// JavaScript writes such escapes (\uD83D) when it truncates an emoji, and JSON parsers reject them.
void ReplaceLoneSurrogates(std::span<char> json);

}  // namespace testscope
