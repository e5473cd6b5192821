//! Finds the rows of a table that are nearest to a query, from Rust with no crates.

use std::ffi::{c_void, CStr};
use std::mem::size_of_val;
use std::os::raw::c_char;
use std::ptr::{null, null_mut};

type Raw = *mut c_void;
const F32: i32 = 0;
const I32: i32 = 6;
const DRIVER_ONLY: i32 = 0;

#[repr(C)]
struct Options {
    struct_size: usize,
    driver_path: *const c_char,
    tier_limit: *const c_char,
    from_environment: i32,
    force_jit: i32,
    sleeping_waits: i32,
    plain_memory: i32,
}

#[link(name = "barecuda-c")]
extern "C" {
    fn barecuda_last_message() -> *const c_char;
    fn barecuda_release(handle: Raw) -> i32;
    fn barecuda_profile_create(kind: i32, profile: *mut Raw) -> i32;
    fn barecuda_gpu_open(ordinal: i32, profile: Raw, options: *const Options, gpu: *mut Raw) -> i32;
    fn barecuda_gpu_stream(gpu: Raw, stream: *mut Raw) -> i32;
    fn barecuda_tensor_create(stream: Raw, dtype: i32, shape: *const i64, rank: usize, tensor: *mut Raw) -> i32;
    fn barecuda_upload(stream: Raw, host: *const c_void, bytes: usize, to: Raw) -> i32;
    fn barecuda_download(stream: Raw, from: Raw, host: *mut c_void, bytes: usize) -> i32;
    fn barecuda_linear(stream: Raw, x: Raw, weights: Raw, out: Raw, options: *const c_void) -> i32;
    fn barecuda_top_k(stream: Raw, x: Raw, values: Raw, indices: Raw) -> i32;
}

fn check(status: i32) -> Result<(), String> {
    match status {
        0 => Ok(()),
        _ => Err(unsafe { CStr::from_ptr(barecuda_last_message()) }.to_string_lossy().into_owned()),
    }
}

/// A handle of any kind. The library refuses one of the wrong kind, and lets them be dropped in any order.
struct Handle(Raw);

impl Handle {
    fn from(make: impl FnOnce(*mut Raw) -> i32) -> Result<Handle, String> {
        let mut raw = null_mut();
        check(make(&mut raw)).map(|()| Handle(raw))
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        unsafe { barecuda_release(self.0) };
    }
}

struct Stream(Handle);

impl Stream {
    fn open() -> Result<Stream, String> {
        let options = Options {
            struct_size: std::mem::size_of::<Options>(),
            driver_path: null(),
            tier_limit: null(),
            from_environment: 1,
            force_jit: 0,
            sleeping_waits: 0,
            plain_memory: 0,
        };
        let profile = Handle::from(|out| unsafe { barecuda_profile_create(DRIVER_ONLY, out) })?;
        let gpu = Handle::from(|out| unsafe { barecuda_gpu_open(0, profile.0, &options, out) })?;
        Handle::from(|out| unsafe { barecuda_gpu_stream(gpu.0, out) }).map(Stream)
    }

    fn raw(&self) -> Raw {
        self.0 .0
    }

    fn empty(&self, dtype: i32, shape: &[i64]) -> Result<Handle, String> {
        Handle::from(|out| unsafe { barecuda_tensor_create(self.raw(), dtype, shape.as_ptr(), shape.len(), out) })
    }

    fn upload(&self, values: &[f32], shape: &[i64]) -> Result<Handle, String> {
        let tensor = self.empty(F32, shape)?;
        check(unsafe { barecuda_upload(self.raw(), values.as_ptr().cast(), size_of_val(values), tensor.0) })?;
        Ok(tensor)
    }

    fn download(&self, tensor: &Handle, values: &mut [i32]) -> Result<(), String> {
        check(unsafe { barecuda_download(self.raw(), tensor.0, values.as_mut_ptr().cast(), size_of_val(values)) })
    }

    fn linear(&self, x: &Handle, weights: &Handle, out: &Handle) -> Result<(), String> {
        check(unsafe { barecuda_linear(self.raw(), x.0, weights.0, out.0, null()) })
    }

    fn top_k(&self, x: &Handle, values: &Handle, indices: &Handle) -> Result<(), String> {
        check(unsafe { barecuda_top_k(self.raw(), x.0, values.0, indices.0) })
    }
}

fn main() -> Result<(), String> {
    let stream = Stream::open()?;
    let table = stream.upload(&[1.0, 0.0, -1.0, 0.0, 0.6, 0.8], &[3, 2])?;
    let query = stream.upload(&[0.8, 0.6], &[2])?;
    let (scores, best, rows) = (stream.empty(F32, &[3])?, stream.empty(F32, &[2])?, stream.empty(I32, &[2])?);
    stream.linear(&query, &table, &scores)?;
    stream.top_k(&scores, &best, &rows)?;
    let mut nearest = [0; 2];
    stream.download(&rows, &mut nearest)?;
    println!("nearest rows: {nearest:?}");

    if let Err(message) = stream.linear(&scores, &table, &best) {
        println!("refused: {message}");
    }
    Ok(())
}
