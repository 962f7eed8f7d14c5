// The searches of a keyed table that change no buffered row.
#include <algorithm>
#include <bit>
#include <vector>

#include "engine/abi/query.h"
#include "engine/abi/upsert.h"
#include "engine/index/row_set.h"
#include "engine/runtime/error.h"
#include "engine/segment/cancellable_loop.h"
#include "engine/write/keyed_segment.h"

namespace olap {
namespace {

// In their order of arrival.
std::vector<uint32_t> buffered_rows_with(uint32_t hash, OlapWriter& writer, const KeyRules& rules) {
  HashChains& chains = writer.chains;
  if (chains.last.size() <= writer.row_count()) {
    chains = {std::vector<uint32_t>(std::bit_ceil(2 * writer.row_count() + 1)), {}};
  }
  const auto slot = [&](int64_t word) -> uint32_t& {
    return chains.last[word & (chains.last.size() - 1)];
  };
  for_each_index(writer.row_count() - chains.previous.size(), [&](size_t /*step*/) {
    const uint32_t row = chains.previous.size();
    uint32_t& last = slot(rules.hash_word(writer, row));
    chains.previous.push_back(last);
    last = row + 1;
  });
  std::vector<uint32_t> rows;
  for (uint32_t link = slot(hash); link != 0; link = chains.previous[link - 1]) {
    if (static_cast<uint32_t>(rules.hash_word(writer, link - 1)) == hash) {
      rows.push_back(link - 1);
    }
  }
  std::ranges::reverse(rows);
  return rows;
}

class KeySearch {
 public:
  KeySearch(const OlapKeyedTable& keyed, OlapWriter& writer, const OlapValue* row)
      : keyed_(keyed),
        rules_(keyed.key),
        writer_(&writer),
        hash_(static_cast<uint32_t>(row[keyed.key.hash_column].integer)),
        wanted_(terms_of(row)) {}

  void run() {
    for (int i = keyed_.segment_count; i-- > 0 && winner_.empty();) {
      search(keyed_.segments[i]);
    }
    std::vector<OlapValue> terms(rules_.width());
    for (const uint32_t row : buffered_rows_with(hash_, *writer_, rules_)) {
      rules_.read_terms(*writer_, row, terms.data());
      if (rules_.same_key(wanted_.data(), terms.data()) &&
          (winner_.empty() || rules_.later_wins(terms_of(winner_.data()).data(), terms.data()))) {
        winner_.resize(keyed_.table->column_count);
        for (int column = 0; column < keyed_.table->column_count; ++column) {
          winner_[column] = writer_->value(column, row);
        }
      }
    }
    if (!winner_.empty() && (winner_[keyed_.key.hash_column].integer & OLAP_DELETES_KEY) == 0) {
      OlapRows rows{winner_.data(), keyed_.table->column_count, 1};
      ask(OLAP_REQUEST_ROWS, &rows);
    }
  }

 private:
  [[nodiscard]] std::vector<OlapValue> terms_of(const OlapValue* row) const {
    std::vector<OlapValue> terms;
    for (const OlapKeyColumn& column : rules_.columns()) {
      terms.push_back(row[column.position]);
    }
    return terms;
  }

  void search(const OlapSegment& stored) {
    visit_matches(*keyed_.table, stored, rules_, {&hash_, 1}, [&](auto matches, const auto* terms) {
      for (size_t i = 0; i < matches.size(); ++i) {
        if (rules_.same_key(wanted_.data(), terms + i * rules_.width())) {
          read_winner(Segment(*keyed_.table, stored), matches[i].row);
        }
      }
    });
  }

  void read_winner(const Segment& segment, uint32_t row) {
    winner_.assign(keyed_.table->column_count, {});
    for (int column = 0; column < keyed_.table->column_count; ++column) {
      if (column != keyed_.key.hash_column) {
        fetch_values(*columns_.emplace_back(segment.column(column)), {&row, 1}, arena_,
                     &winner_[column], 1);
      }
    }
  }

  OlapKeyedTable keyed_;
  KeyRules rules_;
  OlapWriter* writer_;
  uint32_t hash_;
  std::vector<OlapValue> wanted_;
  std::vector<OlapValue> winner_;  // a whole row, which may borrow from the next two
  std::vector<std::shared_ptr<const Column>> columns_;
  Arena arena_;
};

void remove_up_to(const OlapKeyedTable& keyed, int position, int column, int64_t limit) {
  const Segment segment(*keyed.table, keyed.segments[position]);
  const auto values = segment.column(column);
  std::vector<uint32_t> rows;
  for_each_index(segment.row_count(), [&](uint32_t row) {
    if (const uint64_t code = values->code_at(row);
        code == kNullCode || values->book().word(code) <= limit) {
      rows.push_back(row);
    }
  });
  if (const RowSet deleted(keyed.segments[position].deleted); !deleted.empty()) {
    deleted.remove_from(rows, 0);
  }
  ask_to_remove(position, rows);
}

}  // namespace
}  // namespace olap

OlapJob* olap_key_find_start(const OlapKeyedTable* keyed, OlapWriter* writer, const OlapValue* row,
                             OlapError* error) {
  OlapJob* job = nullptr;
  olap::guarded(error, [&] {
    job = olap::make_job(
        [keyed = *keyed, writer, row] { olap::KeySearch(keyed, *writer, row).run(); });
  });
  return job;
}

OlapJob* olap_remove_up_to_start(const OlapKeyedTable* keyed, int column, int64_t limit,
                                 OlapError* error) {
  OlapJob* job = nullptr;
  olap::guarded(error, [&] {
    job = olap::make_job([keyed = *keyed, column, limit] {
      for (int position = 0; position < keyed.segment_count; ++position) {
        olap::remove_up_to(keyed, position, column, limit);
      }
    });
  });
  return job;
}
