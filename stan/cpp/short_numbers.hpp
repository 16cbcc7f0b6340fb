// Writes draws of 7 significant digits several times faster than printf, as in -1234567e-06.
#pragma once

#include <algorithm>
#include <array>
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
    static constexpr auto pairs = [] {
      std::array<char, 200> table{};
      for (int n = 0; n < 100; ++n) table[2 * n] = '0' + n / 10, table[2 * n + 1] = '0' + n % 10;
      return table;
    }();
    const double size = std::abs(x);
    // Counts, such as the tree depth, must stay plain integers for CmdStanPy.
    if (stream.precision() != kDigits || stream.width() || !(size > 1e-13 && size < 1e6) ||
        x == static_cast<int>(x)) {
      return std::num_put<char>::do_put(out, stream, fill, x);
    }
    // 1233 / 4096 is log10(2), so the first guess is right or one too high.
    int shift = std::min(kDigits - 1 - (std::ilogb(size) * 1233 >> 12), kDigits + kWidest);
    shift -= size * powers[shift] >= powers[kDigits] - 0.5;
    const unsigned digits = size * powers[shift] + 0.5;
    char text[] = "-0000000e-00";
    const auto put_pair = [&](int at, unsigned n) { std::copy_n(&pairs[2 * n], 2, text + at); };
    text[1] += digits / 1000000;
    put_pair(2, digits / 10000 % 100), put_pair(4, digits / 100 % 100), put_pair(6, digits % 100);
    put_pair(10, shift);
    return std::copy(text + (x > 0), text + sizeof text - 1, out);
  }
};

// CmdStan opens its files later, so they take this locale.
inline const std::locale kUsualLocale =
    std::locale::global(std::locale(std::locale::classic(), new ShortNumbers));

}  // namespace mtirt
