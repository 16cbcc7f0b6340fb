// The annotator models in plain Stan, which the tests hold labels.stan to.
functions {
  #include functions/label_likelihood.stan
  #include functions/whitening.stan
}
#include label_blocks.stan
