// An upsert: the buffered rows compete with each other, and each key's winner then with the stored
// row of that key or, if there is none, with its tombstone.
#include "engine/abi/upsert.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <numeric>
#include <string>
#include <vector>

#include "engine/runtime/error.h"
#include "engine/segment/cancellable_loop.h"
#include "engine/segment/radix_sort.h"
#include "engine/write/keyed_segment.h"

namespace olap {
namespace {

constexpr size_t kPileRows = 4096;
constexpr int kMostPileBits = 10;
constexpr size_t kLeastParallelProbes = 65536;

enum class Fate : uint8_t { kNew, kReplaces, kLoses };

class Upsert {
 public:
  Upsert(const OlapKeyedTable& keyed, OlapWriter& writer)
      : keyed_(keyed), rules_(keyed.key), writer_(&writer), removed_(writer.row_count()) {}

  void run() {
    choose_contenders();
    fates_.resize(rows_.size(), Fate::kNew);
    find_first_key_range();
    meet_segments();
    for (const OlapSegment& segment : std::span(keyed_.unseen, keyed_.unseen_count)) {
      refuse_unseen_keys(segment);
    }
    if (keyed_.key.has_tombstones) {
      meet_tombstones();
    }
    remove_losers_and_deletions();
  }

 private:
  using Terms = std::vector<OlapValue>;

  [[nodiscard]] bool has_flag(uint32_t row, int64_t flag) const {
    return (all_flags_ & flag) != 0 && (rules_.hash_word(*writer_, row) & flag) != 0;
  }

  // Whether the buffered `row`, whose terms are `later`, takes the key from an earlier row.
  [[nodiscard]] bool beats_row(uint32_t row, const OlapValue* earlier,
                               const OlapValue* later) const {
    if (has_flag(row, OLAP_CLAIMS_KEY)) {
      throw Error(sqlstate::kUniqueViolation,
                  std::string("duplicate key value violates the primary_key of olap table \"") +
                      keyed_.table->name + '"',
                  "UPDATE replaces no other row. Delete that first, or use INSERT.");
    }
    return !has_flag(row, OLAP_VACATES_KEY) && rules_.later_wins(earlier, later);
  }

  // Rows are dealt into piles by their hashes' leading bits, so that each sorts within the cache.
  void choose_contenders() {
    const size_t count = removed_.size();
    const int bits = std::min<int>(std::bit_width(count / kPileRows), kMostPileBits);
    const auto pile_of = [bits](uint32_t hash) { return (uint64_t{hash} << bits) >> 32; };
    std::vector<uint32_t> ends(size_t{1} << bits);
    for_each_index(count, [&](uint32_t row) {
      const int64_t word = rules_.hash_word(*writer_, row);
      ++ends[pile_of(word)];
      all_flags_ |= word;
    });
    std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), uint32_t{0});
    hashes_.resize(count);
    rows_.resize(count);
    for_each_index(count, [&](uint32_t row) {
      const auto hash = static_cast<uint32_t>(rules_.hash_word(*writer_, row));
      const uint32_t place = ends[pile_of(hash)]++;
      hashes_[place] = hash;
      rows_[place] = row;
    });

    std::vector<KeyedItem> items;
    size_t chosen = 0;
    for (size_t pile = 0, start = 0; pile < ends.size(); start = ends[pile++]) {
      const size_t size = ends[pile] - start;
      items.resize(std::max(items.size(), 2 * size));
      for (size_t i = 0; i < size; ++i) {
        items[i] = {hashes_[start + i], rows_[start + i]};
      }
      radix_sort({items.data(), size}, items.data() + size);
      chosen = choose_among({items.data(), size}, chosen);
    }
    hashes_.resize(chosen);
    rows_.resize(chosen);
  }

  // Adds to the `chosen` contenders, and returns how many there are then.
  size_t choose_among(std::span<const KeyedItem> sorted, size_t chosen) {
    Terms terms(2 * rules_.width());
    for_each_index(sorted.size(), [&](size_t i) {
      const auto hash = static_cast<uint32_t>(sorted[i].key);
      const uint32_t row = sorted[i].item;
      if (chosen == 0 || hashes_[chosen - 1] != hash || !meets_contender(row, chosen, terms)) {
        hashes_[chosen] = hash;
        rows_[chosen++] = row;
      }
    });
    return chosen;
  }

  // For a row with the hash of the last contender. False if its key has none yet.
  bool meets_contender(uint32_t row, size_t chosen, Terms& terms) {
    OlapValue* earlier = terms.data();
    OlapValue* later = earlier + rules_.width();
    rules_.read_terms(*writer_, row, later);
    for (size_t i = chosen; i-- > 0 && hashes_[i] == hashes_[chosen - 1];) {
      rules_.read_terms(*writer_, rows_[i], earlier);
      if (rules_.same_key(earlier, later)) {
        const bool wins =
            has_flag(rows_[i], OLAP_VACATES_KEY)
                ? !has_flag(row, OLAP_VACATES_KEY) || rules_.later_wins(earlier, later)
                : beats_row(row, earlier, later);
        removed_[wins ? std::exchange(rows_[i], row) : row] = 1;
        return true;
      }
    }
    return false;
  }

  // Keys that rise with time then leave the indexes of old segments unread.
  void find_first_key_range() {
    const int column = keyed_.key.columns[0].position;
    if (writer_->buffers.size() == 1 && writer_->value(column, 0).kind == OLAP_VALUE_INTEGER) {
      first_key_range_ = writer_->buffers[0].column(column).word_range();
    }
  }

  [[nodiscard]] bool may_share_keys(const OlapSegment& segment) const {
    const Shape shape =
        Summary(*keyed_.table, segment).column(keyed_.key.columns[0].position).shape;
    return shape.range.min <= first_key_range_.max && shape.range.max >= first_key_range_.min;
  }

  // Calls `meet(match, stored, buffered)` for each live row that has a contender's key.
  template <typename Meet>
  void for_each_rival(const OlapSegment& segment, const Meet& meet) const {
    if (!may_share_keys(segment)) {
      return;
    }
    const size_t width = rules_.width();
    Terms buffered;
    visit_matches(*keyed_.table, segment, rules_, hashes_, [&](auto matches, const auto* stored) {
      // In loops of their own, these cache misses overlap.
      std::vector<uint32_t> rows(matches.size());
      std::ranges::transform(matches, rows.begin(), [&](auto match) { return rows_[match.probe]; });
      buffered.resize(matches.size() * width);
      for (size_t term = 0; term < width; ++term) {
        const int column = rules_.columns()[term].position;
        for (size_t i = 0; i < rows.size(); ++i) {
          buffered[i * width + term] = writer_->value(column, rows[i]);
        }
      }
      for (size_t i = 0; i < matches.size(); ++i) {
        if (rules_.same_key(stored + i * width, &buffered[i * width])) {
          meet(matches[i], stored + i * width, &buffered[i * width]);
        }
      }
    });
  }

  // A key is in one segment at most, so no two threads decide one fate.
  void meet_segments() {
    const int workers =
        rows_.size() * keyed_.segment_count < kLeastParallelProbes ? 1 : keyed_.segment_count;
    std::atomic<int> next{0};
    run_parallel(std::clamp(workers, 1, settings().max_threads), [&](int /*worker*/) {
      for (int position = next++; position < keyed_.segment_count; position = next++) {
        meet_segment(position);
      }
    });
  }

  void meet_segment(int position) {
    std::vector<uint32_t> beaten;
    for_each_rival(keyed_.segments[position],
                   [&](KeyIndex::Match match, const OlapValue* stored, const OlapValue* buffered) {
                     const bool wins = beats_row(rows_[match.probe], stored, buffered);
                     fates_[match.probe] = wins ? Fate::kReplaces : Fate::kLoses;
                     if (wins) {
                       beaten.push_back(match.row);
                     }
                   });
    ask_to_remove(position, beaten);
  }

  void refuse_unseen_keys(const OlapSegment& segment) const {
    for_each_rival(segment, [&](KeyIndex::Match match, const OlapValue*, const OlapValue*) {
      if (fates_[match.probe] == Fate::kNew) {
        throw Error(sqlstate::kSerializationFailure,
                    "could not serialize access due to concurrent update");
      }
    });
  }

  // Both sides are in the order of their hashes, and each skips ahead to the other.
  void meet_tombstones() {
    Arena arena;
    Terms tombstone(rules_.width());
    OlapKeyRequest request{};
    const auto keep_answer = [&] {
      arena.reset();
      for (size_t i = 0; request.values != nullptr && i < tombstone.size(); ++i) {
        const OlapValue& value = request.values[i];
        tombstone[i] =
            value.kind == OLAP_VALUE_BYTES ? bytes_value(arena.copy(bytes_of(value))) : value;
      }
    };
    bool has_met = false;
    for (auto next = hashes_.begin(); next != hashes_.end();) {
      request.kind = has_met ? OLAP_KEY_NEXT_TOMBSTONE : OLAP_KEY_SEEK_TOMBSTONE;
      request.hash = *next;
      ask(OLAP_REQUEST_KEY, &request, keep_answer);
      if (request.values == nullptr) {
        return;
      }
      next = std::lower_bound(next, hashes_.end(), request.hash);
      has_met = next != hashes_.end() && *next == request.hash;
      if (has_met) {
        meet_tombstone(next - hashes_.begin(), tombstone.data());
      }
    }
  }

  void meet_tombstone(size_t first, const OlapValue* tombstone) {
    Terms buffered(rules_.width());
    for (size_t i = first; i < hashes_.size() && hashes_[i] == hashes_[first]; ++i) {
      rules_.read_terms(*writer_, rows_[i], buffered.data());
      if (fates_[i] != Fate::kNew || !rules_.same_key(tombstone, buffered.data())) {
        continue;
      }
      if (has_flag(rows_[i], OLAP_CLAIMS_KEY) || rules_.later_wins(tombstone, buffered.data())) {
        OlapKeyRequest request{};
        request.kind = OLAP_KEY_DROP_TOMBSTONE;
        ask_about_keys(request);
      } else {
        fates_[i] = Fate::kLoses;
      }
    }
  }

  void remove_losers_and_deletions() {
    Terms terms(rules_.width());
    for_each_index(rows_.size(), [&](size_t i) {
      if (fates_[i] == Fate::kLoses) {
        removed_[rows_[i]] = 1;
      } else if (has_flag(rows_[i], OLAP_DELETES_KEY)) {
        removed_[rows_[i]] = 1;
        add_tombstone(i, terms);
      }
    });
    std::span<const uint8_t> rest = removed_;
    for (RowBuffer& buffer : writer_->buffers) {
      const size_t count = buffer.row_count();
      buffer.remove_rows(rest.first(count));
      rest = rest.subspan(count);
    }
  }

  void add_tombstone(size_t contender, Terms& terms) const {
    if (!keyed_.key.has_tombstones) {
      return;
    }
    rules_.read_terms(*writer_, rows_[contender], terms.data());
    OlapKeyRequest request{};
    request.kind = OLAP_KEY_ADD_TOMBSTONE;
    request.hash = hashes_[contender];
    request.values = terms.data();
    ask_about_keys(request);
  }

  OlapKeyedTable keyed_;
  KeyRules rules_;
  OlapWriter* writer_;
  std::vector<uint8_t> removed_;  // of each buffered row
  int64_t all_flags_ = 0;         // the union of their hash words
  WordRange first_key_range_;

  // The contenders, one for each key, in the order of their hashes.
  std::vector<uint32_t> hashes_;
  std::vector<uint32_t> rows_;
  std::vector<Fate> fates_;
};

}  // namespace
}  // namespace olap

OlapJob* olap_upsert_start(const OlapKeyedTable* keyed, OlapWriter* writer, OlapError* error) {
  OlapJob* job = nullptr;
  olap::guarded(error, [&] {
    job = olap::make_job([keyed = *keyed, writer] {
      if (writer->row_count() > 0) {
        olap::Upsert(keyed, *writer).run();
      }
    });
  });
  return job;
}
