#include "engine/decode/time_text.h"

#include <charconv>
#include <chrono>
#include <cmath>
#include <cstdio>

#include "engine/decode/number_text.h"

namespace olap {
namespace {

namespace chrono = std::chrono;

constexpr size_t kMaxFractionDigits = 9;
constexpr int kMaxZoneHours = 15;

// Stays failed after the first thing that does not match.
class Reader {
 public:
  explicit Reader(std::string_view text) : text_(text) {}

  [[nodiscard]] bool at_end() const { return text_.empty(); }
  [[nodiscard]] bool read_all() const { return matches_ && at_end(); }

  void require(bool condition) { matches_ = matches_ && condition; }

  bool take(char c) {
    const bool found = text_.starts_with(c);
    text_.remove_prefix(found ? 1 : 0);
    return found;
  }

  int number(int digits, int most) {
    int value = 0;
    for (int i = 0; i < digits; ++i) {
      if (at_end() || !is_digit(text_[0])) {
        matches_ = false;
        return 0;
      }
      value = value * 10 + (text_[0] - '0');
      text_.remove_prefix(1);
    }
    require(value <= most);
    return value;
  }

  // Through a double, so that nanoseconds round exactly as in PostgreSQL.
  int64_t fraction() {
    if (!text_.starts_with('.')) {
      return 0;
    }
    size_t size = 1;
    while (size < text_.size() && is_digit(text_[size])) {
      ++size;
    }
    require(size > 1 && size <= 1 + kMaxFractionDigits);
    double seconds = 0;
    std::from_chars(text_.data(), text_.data() + size, seconds);
    text_.remove_prefix(size);
    return std::llrint(seconds * kMicrosPerSecond);
  }

 private:
  std::string_view text_;
  bool matches_ = true;
};

int64_t read_date(Reader& reader) {
  const int year = reader.number(4, 9999);
  reader.require(reader.take('-'));
  const int month = reader.number(2, 12);
  reader.require(reader.take('-'));
  const chrono::year_month_day date = chrono::year(year) / month / reader.number(2, 31);
  reader.require(year > 0 && date.ok());
  return chrono::sys_days(date).time_since_epoch().count() * kMicrosPerDay + kUnixEpoch;
}

int64_t read_time_of_day(Reader& reader) {
  int64_t seconds = reader.number(2, 23);
  for (int field = 0; field < 2; ++field) {
    reader.require(reader.take(':'));
    seconds = seconds * 60 + reader.number(2, 59);
  }
  return seconds * kMicrosPerSecond + reader.fraction();
}

int64_t read_zone(Reader& reader) {
  if (reader.take('Z')) {
    return 0;
  }
  const bool west = reader.take('-');
  reader.require(west || reader.take('+'));
  int64_t minutes = int64_t{reader.number(2, kMaxZoneHours)} * 60;
  if (!reader.at_end()) {
    reader.take(':');
    minutes += reader.number(2, 59);
  }
  return (west ? -minutes : minutes) * 60 * kMicrosPerSecond;
}

}  // namespace

std::optional<IsoTime> parse_iso_time(std::string_view text) {
  Reader reader(text);
  IsoTime time;
  time.local = read_date(reader);
  if (reader.take('T') || reader.take(' ')) {
    time.local += read_time_of_day(reader);
    if (!reader.at_end()) {
      time.zone_offset = read_zone(reader);
    }
  }
  return reader.read_all() ? std::optional(time) : std::nullopt;
}

}  // namespace olap
