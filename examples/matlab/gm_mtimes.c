/* C = gm_mtimes(A, B), a MEX function for MATLAB and Octave. docs/other-languages.md builds it. */
#include <gpumat.h>
#include <mex.h>

static int is_plain_matrix(const mxArray* x) {
  return (mxIsDouble(x) || mxIsSingle(x)) && !mxIsComplex(x) && !mxIsSparse(x) &&
         mxGetNumberOfDimensions(x) == 2;
}

void mexFunction(int outputs, mxArray* out[], int inputs, const mxArray* in[]) {
  if (inputs != 2 || outputs > 1 || !is_plain_matrix(in[0]) || !is_plain_matrix(in[1]) ||
      mxGetClassID(in[0]) != mxGetClassID(in[1])) {
    mexErrMsgTxt("C = gm_mtimes(A, B) takes full real matrices, both single or both double");
  }
  const int64_t m = mxGetM(in[0]), k = mxGetN(in[0]), n = mxGetN(in[1]);
  if ((int64_t)mxGetM(in[1]) != k) mexErrMsgTxt("A must have as many columns as B has rows");
  out[0] = mxCreateNumericMatrix(m, n, mxGetClassID(in[0]), mxREAL);
  if (m == 0 || k == 0) return; /* C is already zero, and an ld of 0 would be refused */

  /* The arrays are column-major, so each ld is the number of rows. */
  const void* a = mxGetData(in[0]);
  const void* b = mxGetData(in[1]);
  void* c = mxGetData(out[0]);
  const gm_status status =
      mxIsDouble(in[0])
          ? gm_dgemm(GM_COL_MAJOR, GM_NO_TRANS, GM_NO_TRANS, m, n, k, 1, a, m, b, k, 0, c, m)
          : gm_sgemm(GM_COL_MAJOR, GM_NO_TRANS, GM_NO_TRANS, m, n, k, 1, a, m, b, k, 0, c, m);
  if (status != GM_SUCCESS) mexErrMsgTxt(gm_last_error());
}
