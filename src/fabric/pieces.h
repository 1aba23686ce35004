// Things numbered from 0, joined into pieces.
#pragma once

#include <lemon/maps.h>
#include <lemon/unionfind.h>

#include <vector>

namespace podplan::fabric {

class Pieces {
 public:
  explicit Pieces(int count) : index_(count), sets_(index_) {
    for (int item = 0; item < count; ++item) sets_.insert(item);
  }
  Pieces(const Pieces&) = delete;  // `sets_` points to `index_`.
  Pieces& operator=(const Pieces&) = delete;

  void Join(int a, int b) { sets_.join(a, b); }

  // The piece of each item. Pieces are numbered in the order of their first items.
  std::vector<int> Numbered() {
    std::vector<int> piece_of(index_.size());
    std::vector<int> number_of_root(index_.size(), -1);
    int pieces = 0;
    for (int item = 0; item < index_.size(); ++item) {
      int& number = number_of_root[sets_.find(item)];
      if (number < 0) number = pieces++;
      piece_of[item] = number;
    }
    return piece_of;
  }

 private:
  lemon::RangeMap<int> index_;
  lemon::UnionFind<lemon::RangeMap<int>> sets_;
};

}  // namespace podplan::fabric
