"""Writes one picture in each format. Needs Pillow.

Upright, it is 16 pixels wide and 32 high: dark red above and light blue below.
The formats that have EXIF data store it on its side, with the orientation that turns it back.
"""

from pathlib import Path

from PIL import ExifTags, Image

HERE = Path(__file__).parent

upright = Image.new("RGB", (16, 32), (100, 10, 20))
upright.paste((200, 230, 250), (0, 16, 16, 32))
stored = upright.transpose(Image.Transpose.ROTATE_90)
exif = Image.Exif()
exif[ExifTags.Base.Orientation] = 6

upright.save(HERE / "plain.gif")
upright.convert("P", palette=Image.Palette.ADAPTIVE).save(HERE / "plain.bmp")
stored.save(HERE / "turned.png", exif=exif)
stored.save(HERE / "turned.jpg", exif=exif, quality=95)
stored.save(HERE / "turned.tiff", exif=exif, compression="tiff_lzw")
stored.save(HERE / "lossless.webp", exif=exif, lossless=True)
stored.save(HERE / "lossy.webp", exif=exif, quality=95)
stored.putalpha(200)
stored.save(HERE / "lossy_alpha.webp", exif=exif, quality=95)
