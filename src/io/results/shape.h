// A model that a log or a table gives by its sizes, not by a name.
#pragma once

#include <string>

namespace podplan::io {

struct Shape {
  int layers = 0;
  int hidden = 0;
  int heads = 0;
  int kv_heads = 0;
  int head_dim = 0;  // 0 for hidden / heads.
  int ffn = 0;       // Of one expert, where there are experts.
  int vocab = 0;
  int seq = 0;        // The positions that an ungated model, taken to be a GPT, embeds.
  bool gated = true;  // SwiGLU or the like.
  bool tied = false;
  int experts = 0;
  int experts_per_token = 0;

  bool operator==(const Shape&) const = default;
};

// The text of a Hugging Face config.json.
std::string ConfigOf(const Shape& shape);

}  // namespace podplan::io
