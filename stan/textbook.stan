// Every rating model in plain Stan: the oracle of the tests, and the baseline of the benchmark.
functions {
  #include functions/correlation.stan
  #include functions/effects.stan
  #include functions/guided.stan
  #include functions/person_sums.stan
  #include functions/regression.stan
  #include functions/families.stan
  #include functions/likelihood.stan
  #include functions/whitening.stan
  #include functions/items.stan
}
#include rating_blocks.stan
