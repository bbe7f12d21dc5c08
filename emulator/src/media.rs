//! Frames of text, bytes, image and sound, as numbered files in a folder; and grey input images.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter};
use std::path::PathBuf;

#[derive(Default)]
pub struct Media {
    pub input_folder: Option<PathBuf>,
    pub output_folder: Option<PathBuf>,
    number: u32,
    frame: Frame,
    /// The input image's width, and its rows.
    grey: (u64, Vec<u8>),
}

#[derive(Default)]
struct Frame {
    text: Vec<u8>,
    bytes: Vec<u8>,
    width: usize,
    height: usize,
    pixels: Vec<u8>,
    rate: u32,
    samples: Vec<i16>,
}

impl Media {
    /// With no folder to write to, nothing is kept.
    fn frame(&mut self) -> Option<&mut Frame> {
        self.output_folder.as_ref().map(|_| &mut self.frame)
    }

    pub fn put_text(&mut self, text: &str) {
        self.frame().into_iter().for_each(|frame| frame.text.extend_from_slice(text.as_bytes()));
    }

    pub fn put_byte(&mut self, byte: u8) {
        self.frame().into_iter().for_each(|frame| frame.bytes.push(byte));
    }

    pub fn add_sample(&mut self, left: i16, right: i16) {
        self.frame().into_iter().for_each(|frame| frame.samples.extend([left, right]));
    }

    pub fn set_pixel(&mut self, x: u16, y: u16, colour: [u8; 3]) {
        if let Some(frame) =
            self.frame().filter(|frame| (x as usize) < frame.width && (y as usize) < frame.height)
        {
            frame.pixels[3 * (y as usize * frame.width + x as usize)..][..3].copy_from_slice(&colour);
        }
    }

    /// Writes the parts of the present frame that are not empty, and starts the next.
    pub fn new_frame(&mut self, width: u16, height: u16, rate: u32) -> io::Result<()> {
        let Some(folder) = &self.output_folder else { return Ok(()) };
        let (width, height) = (width as usize, height as usize);
        let next = Frame { width, height, rate, pixels: vec![0; 3 * width * height], ..Frame::default() };
        let frame = std::mem::replace(&mut self.frame, next);
        let path = |extension: &str| folder.join(format!("{:08}.{extension}", self.number));
        for (extension, bytes) in [("text", &frame.text), ("bytes", &frame.bytes)] {
            if !bytes.is_empty() {
                fs::write(path(extension), bytes)?;
            }
        }
        if !frame.pixels.is_empty() {
            let mut encoder = png::Encoder::new(
                BufWriter::new(File::create(path("png"))?),
                frame.width as u32,
                frame.height as u32,
            );
            encoder.set_color(png::ColorType::Rgb);
            let mut writer = encoder.write_header()?;
            writer.write_image_data(&frame.pixels)?;
            writer.finish()?;
        }
        if !frame.samples.is_empty() {
            let sample_rate = frame.rate.clamp(1, u32::MAX / 32);
            let format = hound::WavSpec {
                channels: 2,
                sample_rate,
                bits_per_sample: 16,
                sample_format: hound::SampleFormat::Int,
            };
            let mut writer = hound::WavWriter::create(path("wav"), format).map_err(io::Error::other)?;
            frame
                .samples
                .iter()
                .try_for_each(|&sample| writer.write_sample(sample))
                .map_err(io::Error::other)?;
            writer.finalize().map_err(io::Error::other)?;
        }
        self.number += 1;
        Ok(())
    }

    /// Loads a PNG file by its place among the folder's. Gives the width, and the height from bit 32.
    pub fn read_frame(&mut self, index: u64) -> io::Result<u64> {
        self.grey = Default::default();
        let Some(folder) = &self.input_folder else { return Ok(0) };
        let mut paths =
            fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "png"));
        paths.sort();
        let Some(path) = paths.get(index as usize) else { return Ok(0) };
        let named = |error: png::DecodingError| io::Error::other(format!("{}: {error}", path.display()));
        let mut decoder = png::Decoder::new(BufReader::new(File::open(path)?));
        decoder.set_transformations(png::Transformations::normalize_to_color8());
        let mut reader = decoder.read_info().map_err(named)?;
        let mut pixels = vec![0; reader.output_buffer_size()];
        let image = reader.next_frame(&mut pixels).map_err(named)?;
        // The weights are libpng's, which the other emulators use.
        let grey = |pixel: &[u8]| match *pixel {
            [red, green, blue, ..] => {
                ((6968 * red as u32 + 23434 * green as u32 + 2366 * blue as u32) >> 15) as u8
            }
            _ => pixel[0],
        };
        self.grey = (image.width as u64, pixels.chunks_exact(image.color_type.samples()).map(grey).collect());
        Ok(image.width as u64 | (image.height as u64) << 32)
    }

    pub fn read_pixel(&self, x: u64, y: u64) -> u64 {
        let (width, rows) = &self.grey;
        rows.get(y.saturating_mul(*width).saturating_add(x) as usize)
            .filter(|_| x < *width)
            .map_or(0, |&grey| grey as u64)
    }
}
