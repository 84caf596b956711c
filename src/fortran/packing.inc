/* Sections with gaps are packed, as they are for BLAS. The routines' own arguments cannot be
   `contiguous`: gfortran would then copy every pointer and assumed-shape array, gaps or not. */
  type(c_ptr) function address(array, packed)
    ELEMENT, intent(in), target :: array(..)
    ELEMENT, allocatable, intent(out), target :: packed(:)
    if (is_contiguous(array) .or. size(array, kind=i64) == 0) then
      address = c_loc(array)
      return
    end if
#define STATEMENT packed = reshape(array, [size(array, kind=i64)])
#include "any_rank.inc"
    address = c_loc(packed)
  end function

  subroutine unpack_to(array, packed)
    ELEMENT, intent(inout) :: array(..)
    ELEMENT, allocatable, intent(in) :: packed(:)
    if (.not. allocated(packed)) return
#define STATEMENT array = reshape(packed, shape(array, i64))
#include "any_rank.inc"
  end subroutine
