#include "text/text.hpp"

#include <algorithm>
#include <iterator>
#include <string_view>

namespace dissensus {
namespace {

enum Role : std::uint8_t { kLetter = 1, kAlone, kPaired, kTripled, kSeparator, kInvisible };

struct Run {
  char32_t first;
  Role role;
};

struct Fold {
  char32_t character;
  char bytes[sizeof Spelling::bytes + 1];
};

#include "text/unicode_tables.inc"

}  // namespace

std::uint64_t spelling_cache[kCachedSpellings];

Spelling spell(char32_t character) {
  const Role role = std::prev(std::ranges::upper_bound(kRuns, character, {}, &Run::first))->role;
  if (role == kSeparator) return {{}, 1, 1};
  if (role == kInvisible) return {{}, 0, 1};

  Spelling spelling{{}, 0, role};
  const Fold* fold = std::ranges::lower_bound(kFolds, character, {}, &Fold::character);
  if (fold != std::end(kFolds) && fold->character == character) {
    spelling.size = std::string_view(fold->bytes).copy(spelling.bytes, sizeof spelling.bytes);
    return spelling;
  }
  spelling.size = character < 0x80 ? 1 : character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
  for (int i = spelling.size - 1; i > 0; --i, character >>= 6) {
    spelling.bytes[i] = static_cast<char>(0x80 | (character & 0x3f));
  }
  constexpr std::uint8_t kLeads[] = {0, 0xc0, 0xe0, 0xf0};
  spelling.bytes[0] = static_cast<char>(kLeads[spelling.size - 1] | character);
  return spelling;
}

}  // namespace dissensus
