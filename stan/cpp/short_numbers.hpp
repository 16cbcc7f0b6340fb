// Writes draws of 7 significant digits several times faster than printf, as in -1234567e-6.
#pragma once

#include <array>
#include <charconv>
#include <cmath>
#include <locale>

namespace mtirt {

class ShortNumbers : public std::num_put<char> {
  static constexpr int kDigits = 7, kWidest = 14;  // powers of ten up to 1e22 are exact

  iter_type do_put(iter_type out, std::ios_base& stream, char fill, double x) const override {
    static constexpr auto powers = [] {
      std::array<double, kDigits + kWidest + 1> table{1};
      for (std::size_t n = 1; n < table.size(); ++n) table[n] = 10 * table[n - 1];
      return table;
    }();
    const double size = std::abs(x);
    // Counts, such as the tree depth, must stay plain integers for CmdStanPy.
    if (stream.precision() != kDigits || stream.width() || !(size > 1e-13 && size < 1e6) ||
        x == static_cast<int>(x)) {
      return std::num_put<char>::do_put(out, stream, fill, x);
    }
    int shift = kDigits - 1;
    while (size * powers[shift] >= powers[kDigits]) --shift;
    while (size * powers[shift] < powers[kDigits - 1]) ++shift;
    char text[24];
    char* end = std::to_chars(text, text + 12, int(x * powers[shift] + std::copysign(0.5, x))).ptr;
    *end++ = 'e', *end++ = '-';
    return std::copy(text, std::to_chars(end, end + 4, shift).ptr, out);
  }
};

// CmdStan opens its files later, so they take this locale.
inline const std::locale kUsualLocale =
    std::locale::global(std::locale(std::locale::classic(), new ShortNumbers));

}  // namespace mtirt
