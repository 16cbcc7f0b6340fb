// The functions that ratings.stan declares.
#include "centred.hpp"
#include "moved_thresholds.hpp"
#include "ratings_log_lik.hpp"
#include "thresholds.hpp"
#include "unwhiten.hpp"
