// The functions that ratings.stan declares.
#include "centred.hpp"
#include "item_parameters.hpp"
#include "person_sums.hpp"
#include "ratings_log_density.hpp"
#include "short_numbers.hpp"
#include "unwhiten.hpp"
